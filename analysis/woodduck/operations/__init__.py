"""What a run needs to be left alone: its folder, its history, its gates and its schedule."""
