-- There was one blend at most.
update models set blend = 'blend' where blend_weight > 0;
