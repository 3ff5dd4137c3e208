- id: tflive-check
  name: tflive check
  description: Evaluates every root in each of its environments.
  entry: tflive check --all
  language: rust
  files: &inputs \.(tf|tfx|tofu|tfvars|hcl)(\.json)?$
  pass_filenames: false
- id: tflive-lower
  name: tflive lower
  description: Checks that the generated files of the root in `args` are up to date.
  entry: tflive lower --check
  language: rust
  files: *inputs
  pass_filenames: false
- id: tflive-test
  name: tflive test
  description: Runs the native tests of every module.
  entry: tflive test --all
  language: rust
  files: *inputs
  pass_filenames: false
