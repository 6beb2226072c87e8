"""What is so, and since when. It gives no advice, formats nothing, and is told the time."""
