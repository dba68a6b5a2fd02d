# A large model, with most of its layers and neurons removed before it is tuned.
encoder: HuggingFaceTB/SmolLM2-135M-Instruct
keep_layers: 0.1
keep_neurons: 0.25
max_tokens: 128
encoder_learning_rate: 0.0003
