terraform {
  required_providers {
    Core = { source = "terraform.io/builtin/terraform" }
  }
}
