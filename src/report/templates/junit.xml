{# The view is `TestSuite`. #}
{% from "components.html" import multiline %}
<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="falsum" tests="{{ cases|length }}" failures="{{ failure_count }}" errors="{{ error_count }}" skipped="{{ skipped_count }}">
{% for case in cases %}
<testcase classname="falsum" name="{{ case.name }}">
  {%- if case.status == "passed" -%}
    <system-out>{{ multiline(case.lines) }}</system-out>
  {%- else -%}
    <{{ case.status }} message="{{ case.lines[0] }}">{{ multiline(case.lines) }}</{{ case.status }}>
  {%- endif -%}
</testcase>
{% endfor %}
</testsuite>
</testsuites>
