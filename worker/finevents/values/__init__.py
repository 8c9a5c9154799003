"""What a span means: numbers, dates, names and securities."""
