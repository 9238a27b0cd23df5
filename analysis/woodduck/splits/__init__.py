"""How rows hang together, and the holdout and folds that keep them so."""
