variable "k" {
  default = "a"
}

locals {
  names = {
    a      = "alpha"
    b      = "beta"
    both   = [for key in ["a", "b"] : local.names[key]]
    either = local.names[var.k == "a" ? "b" : "a"]
    first  = terraform_data.each["a"].id
  }
  sizes = { a = 1, b = 2, first = terraform_data.chosen[0].id, all = terraform_data.chosen[*].id }
}

resource "terraform_data" "each" {
  for_each = toset(["a", "b"])
  input    = local.names[each.key]
}

resource "terraform_data" "chosen" {
  count = 2
  input = local.sizes[var.k]
}

resource "terraform_data" "never" {
  count            = 0
  input            = ["only"][count.index]
  triggers_replace = self.input
}

module "typed" {
  source = "./typed"
  which  = var.k
  config = { a = 1, b = "2", echo = module.typed.picked }
  rows   = [{ name = "x" }, { name = "y", note = module.typed.summary.names[0] }]
}

output "all" {
  value     = [local.names, local.sizes, module.typed]
  sensitive = true
}
# file: typed/main.tf
variable "which" {}

variable "config" {
  type = object({ a = string, b = number, echo = string })
}

variable "rows" {
  type      = list(object({ name = string, note = optional(string, "none") }))
  sensitive = true
}

output "picked" {
  value = var.config[var.which]
}

output "summary" {
  type  = object({ names = list(string), notes = list(string) })
  value = { names = nonsensitive(var.rows[*].name), notes = nonsensitive(var.rows[*].note) }
}
