# A pretrained encoder or decoder, by its transformers name or folder. `--set frozen=true` trains the heads only.
encoder: sentence-transformers/all-MiniLM-L6-v2
max_tokens: 128
encoder_learning_rate: 0.0002
