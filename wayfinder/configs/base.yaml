# The CPU recipe, which rebuilds the shipped model. Every other recipe starts from these values.

# The encoder: `ternary`, `bytes` (float weights, one token a byte), or any transformers name or folder.
encoder: ternary
frozen: false        # train the heads only
keep_layers: 1.0     # pruning: the share of a pretrained encoder's layers to keep
keep_neurons: 1.0    # pruning: the share of each feed-forward block's neurons to keep
teacher: ""          # a checkpoint or bundle to distil
ternary: true        # false trains the same network with float weights
max_tokens: 80       # of a goal; a premise gets half

# The size of an encoder that is trained from nothing. A pretrained one brings its own.
embed_dim: 128
layers: 3
attention_heads: 4
feed_forward_dim: 256
vocabulary: 1500
dropout: 0.0

# The heads.
feature_dim: 256
bridge_dim: 128
navigator_dim: 256
retrieval_dim: 128
navigable_banks: [STRUCTURE, AUTOMATION, DECOMPOSITION, DOMAIN, DEPTH, CONTEXT]
anchor_min_steps: 30 # a rarer anchor gets no logit

# The run.
seed: 0
steps: 3600
batch_size: 64       # proof steps, for each process
learning_rate: 0.002
encoder_learning_rate: 0.004
weight_decay: 0.05
rename: 0.25         # the mean chance that a batch swaps a part of a name for an unknown one
precision: auto      # bf16 where the hardware has it, or say bf16 or fp32
holdout: true        # keep the held-out modules out of training, and evaluate on them
save_every: 400
