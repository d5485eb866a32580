{# Written by `python -m zipchain.dbt`. It gives the snapshots that have meta.zipchain to the
   plugin, and leaves the others to dbt. #}
{% materialization snapshot, adapter='duckdb' %}
  {% if model.config.meta.get('zipchain') in (none, false) %}
    {% set found = load_cached_relation(this) %}
    {% if found is not none and found.is_view %}
      {# The view may lack an erasure or a correction, and is about to become the history. #}
      {% call statement('main') %} select 1 {% endcall %}
      {% do adapter.store_relation('zipchain', found, [], '', '', config) %}
      {% do adapter.commit() %}
      {{ exceptions.raise_compiler_error(
        "zipchain has kept this snapshot. To hand it back to dbt with its history, run: "
        ~ "CREATE TEMP TABLE kept AS FROM " ~ this ~ "; DROP VIEW " ~ this
        ~ "; CREATE TABLE " ~ this ~ " AS FROM kept;") }}
    {% endif %}
    {{ return(dbt.materialization_snapshot_default()) }}
  {% endif %}
  {% set view = this.incorporate(type='view') %}
  {{ run_hooks(pre_hooks, inside_transaction=False) }}
  {{ run_hooks(pre_hooks, inside_transaction=True) }}
  {# This begins the transaction in which the plugin then works. #}
  {% call statement('main') %} select 1 {% endcall %}
  {% do adapter.store_relation('zipchain', view, [], '', '', config) %}
  {% do persist_docs(view, model) %}
  {{ run_hooks(post_hooks, inside_transaction=True) }}
  {% do adapter.commit() %}
  {{ run_hooks(post_hooks, inside_transaction=False) }}
  {{ return({'relations': [view]}) }}
{% endmaterialization %}
