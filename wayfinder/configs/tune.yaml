# Tuning a trained model (`--from`) on one project. The model's sizes stay as they are.
steps: 200
learning_rate: 0.0005
encoder_learning_rate: 0.001
rename: 0.1
save_every: 50
