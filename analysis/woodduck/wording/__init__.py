"""Numbers and parts of sentences, as findings and the report write them."""
