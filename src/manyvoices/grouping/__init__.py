"""Who talks with whom."""
