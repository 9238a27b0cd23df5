"""What the data says about itself. Checks return findings; only the pipeline acts on them."""
