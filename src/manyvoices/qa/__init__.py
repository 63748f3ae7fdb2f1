"""Single-choice questions about long recordings: making them, and answering them."""
