resource "terraform_data" "a" {}

resource "terraform_data" "b" {
  input = "arn:${terraform_data.a.id}"
}

output "o" {
  value = [startswith(terraform_data.b.input, "arn:"), terraform_data.b.input != null, terraform_data.b.output != null]
}
