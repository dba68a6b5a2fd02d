"""What training and the runtime share: tokens, banks, ternary packing and the manifest."""
