"""Where and on what a run is made: its folder, its log and its workers."""
