-- What each feature is was not stored, but generated SQL spells it out.
create temp table format_1_specs as
with written as (
    select string_agg(sql, chr(10)) || chr(10) as sql
    from sql_steps
    where generated
),

-- Generated names hold only letters, digits and underscores, so they are safe in a pattern.
made as (
    select
        feature,
        sql,
        ' as "?' || feature || '"?,?\n' as ending
    from feature_columns
    cross join written
    where sql is not null and feature not in (select name from columns)
),

matched as (
    select
        feature,
        regexp_extract(sql, ''' (\S+) ''\) > 0' || ending, 1) as word,
        regexp_extract(sql, '\n +(\w+)\((?:\w+|"(?:[^"]|"")*")\)' || ending, 1) as called,
        regexp_extract(sql, '= ''((?:[^'']|'''')*)''\)::int\) over \(\)' || ending, 1) as label,
        regexp_matches(sql, ' is null' || ending) as is_flag,
        regexp_matches(sql, 'sum\(count\(\*\)\) over \(\)' || ending) as is_share,
        regexp_matches(sql, '\(sum\(weight\) \+ 10\)' || ending) as is_effect
    from made
)

select
    feature,
    case
        when expression is not null then 'discovered'
        when word != '' then 'word'
        when called = 'length' then 'length'
        when called != '' then 'date_part'
        when is_flag then 'missing'
        when is_share then 'share'
        when is_effect then 'effect'
        when (select sql from written) is not null then 'column'
        else 'sql'
    end as recipe,
    coalesce(
        expression,
        nullif(replace(word || label, '''''', ''''), ''),
        nullif(nullif(replace(called, 'isodow', 'weekday'), 'length'), '')
    ) as argument
from feature_columns
left join matched using (feature)
left join discovered_features using (feature);

update feature_columns
set recipe = specs.recipe, argument = specs.argument
from format_1_specs as specs
where feature_columns.feature = specs.feature;

drop table format_1_specs;

update feature_columns
set description = case recipe
    when 'column' then sources[1]
    when 'missing' then 'whether ' || sources[1] || ' is missing'
    when 'date_part' then 'the ' || argument || ' of ' || sources[1]
    when 'length' then 'the length of ' || sources[1]
    when 'word' then 'whether ' || sources[1] || ' contains the word “' || argument || '”'
    when 'share' then 'the share of rows with this ' || sources[1]
    when 'effect'
        then 'the usual effect of this ' || sources[1] || ' on ' || coalesce(argument, 'the target')
    when 'discovered' then argument
    else 'made by the study''s SQL'
end;
