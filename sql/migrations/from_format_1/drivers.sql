-- Every driver was an input column, and was moved alone. Actual means were not stored.
update importance set columns = [name];

update effects
set levels = (select max(profiles.levels) from profiles where profiles.name = effects.name);
