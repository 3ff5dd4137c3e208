variable "n" {
  type    = number
  default = 2
}

locals {
  tags     = { Team = "core" }
  web_name = "taken"
}

resource "terraform_data" "network" {}

resource "terraform_data" "unread" {}

# The web servers.
resource "terraform_data" "web" {
  count = local.total

  locals {
    # One value for the block.
    total = var.n + 1
    name  = "web-${count.index}" # One for each instance.
    tags  = merge(local.tags, { Name = local.name })
    motd  = <<-EOT
      Welcome to ${local.name} on ${terraform_data.network.id}
    EOT
    spare = terraform_data.unread.id
  }

  input = {
    tags     = local.tags
    motd     = local.motd
    captured = [for count in ["x"] : "${count}-${local.name}"]
    template = "%{for count in ["y"]}${count}${local.name}%{endfor}"
    rebound  = [for local in [{ name = 7 }] : [local.name, self.triggers_replace]]
    named    = nameof(self)
  }
  triggers_replace = local.web_name
} # The end.

resource "terraform_data" "none" {
  for_each = { for index in range(var.n) : "key.${index}" => index }
  locals { share = 10 / (var.n * (each.value + 1)) }
  input = local.share
}

resource "terraform_data" "secret" {
  count = sensitive(var.n)
  locals { position = count.index }
  input = local.position
}
