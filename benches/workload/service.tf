variable "name" {
  type = string
}

variable "network" {
  type = object({ cidr = string, zones = optional(list(string), ["a", "b", "c"]) })
}

variable "note" {
  type    = string
  default = ""
}

variable "tags" {
  type = map(string)
}

locals {
  prefix = lower(replace(var.name, "_", "-"))
  tags   = merge(var.tags, { Service = local.prefix })
  rules  = { for port in range(8000, 8018) : "tcp-${port}" => { port = port, public = port % 3 == 0 } }
}

resource "terraform_data" "network" {
  input = { cidr = var.network.cidr, tags = local.tags }
}

resource "terraform_data" "readme" {
  input = "${local.prefix}: ${var.note}"
}

resource "terraform_data" "subnet" {
  count = 30
  input = {
    network = terraform_data.network.id
    cidr    = cidrsubnet(var.network.cidr, 5, count.index)
    zone    = element(var.network.zones, count.index)
    tags    = merge(local.tags, { Name = format("%s-%02d", local.prefix, count.index) })
  }
  triggers_replace = var.network.cidr
}

resource "terraform_data" "rule" {
  for_each = local.rules
  input = {
    port    = each.value.port
    sources = each.value.public ? ["0.0.0.0/0"] : slice(terraform_data.subnet[*].input.cidr, 0, 3)
    tags    = local.tags
  }
  triggers_replace = "${local.prefix}/${each.key}"
}

output "first_subnet" {
  value = terraform_data.subnet[0].input.cidr
}
