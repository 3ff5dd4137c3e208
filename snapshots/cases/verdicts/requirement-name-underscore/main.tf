terraform {
  required_providers {
    my_core = { source = "terraform.io/builtin/terraform" }
  }
}
