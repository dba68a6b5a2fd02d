# A larger ternary model for one GPU, in bf16. With `--minutes 9` it runs in slices of under ten minutes.
max_tokens: 192
embed_dim: 384
layers: 6
attention_heads: 6
feed_forward_dim: 1024
vocabulary: 3000
dropout: 0.1
steps: 6000
batch_size: 256
learning_rate: 0.001
encoder_learning_rate: 0.002
weight_decay: 0.1
save_every: 500
