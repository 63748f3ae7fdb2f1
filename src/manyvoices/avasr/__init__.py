"""Audio-visual target-speaker recognition: Parakeet-TDT fused with AV-HuBERT."""
