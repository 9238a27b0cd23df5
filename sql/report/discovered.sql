-- The features that the search found and kept.
select feature, expression, gain from discovered_features order by position
