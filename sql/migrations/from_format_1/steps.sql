-- Every step made features.
update sql_steps set for_features = true;
