"""What the papers' methods are measured against."""
