suites:
  - name: table
    run: ./bench > "$KERNELPACE_OUTPUT"
    tool: command
    columns: {name: [kernel, size], value: time, unit_column: unit, better: lower, where: {ok: 1}}
