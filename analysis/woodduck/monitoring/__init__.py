"""What a run needs to be left alone: its history, its gates and its schedule."""
