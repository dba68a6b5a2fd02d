# The byte-level tier, from nothing. For a pretrained one, use `pretrained` with `--set encoder=google/byt5-small`.
encoder: bytes
max_tokens: 256
