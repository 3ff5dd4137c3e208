terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}

output "tfvars" {
  value = provider::terraform::encode_tfvars({ name = "a", ports = [80, 443] })
}

output "decoded" {
  value = provider::terraform::decode_tfvars("name = \"a\"\nports = [80]")
}

output "expression" {
  value = provider::terraform::encode_expr({ a = [1, null] })
}
