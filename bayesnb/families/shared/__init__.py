"""What several families have in common: two kinds of block, and two kinds of statistics."""
