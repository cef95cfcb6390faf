- id: planke-lint
  name: planke lint
  description: Find permission rules that do not do what they seem to
  entry: planke lint
  language: golang
  require_serial: true
  files: (^|/)(opencode\.jsonc?|\.opencode/(agents?|modes?)/.*\.md)$
- id: planke-test
  name: planke test
  description: Check the permission rules against planke.test
  entry: planke test
  language: golang
  pass_filenames: false
  files: (^|/)(opencode\.jsonc?|planke\.test|\.opencode/(agents?|modes?)/.*\.md)$
