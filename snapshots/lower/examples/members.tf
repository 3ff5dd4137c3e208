variable "k" {
  default = "a"
}

locals {
  app = {
    a      = "first"
    b      = "${local.app.a}-second"
    picked = local.app[var.k]
    all    = join(",", local.servers[*].name)
  }
  options = { a = 1, or_else = lookup(local.options, var.k, "none") }
  guarded = { a = 1, absent = try(local.guarded.c, "no c") }
}

locals {
  servers = [
    { name = "x-${local.app.a}", peers = local.servers[*].name },
    { name = "y", peers = local.servers.*.name[0] },
  ]
  keyed = { "${var.k}-key" = "computed", plain = local.keyed["${var.k}-key"] }
  alias = local.nested.inner
  nested = {
    inner = {
      one = 1
      two = local.alias.one + 1
      text = [
        local.nested.inner.one == 1
        ? "one"
        : "more",
        <<-EOT
          ${local.nested.inner.text[0]}
        EOT
        ,
        local.nested.inner.text[1],
      ]
    }
  }
}

resource "terraform_data" "left" {
  count            = 2
  input            = { name = "left-${count.index}", peers = [for key in ["p", "q"] : terraform_data.right[key].input] }
  triggers_replace = terraform_data.left[0].input.name
}

resource "terraform_data" "right" {
  for_each         = toset(["p", "q"])
  input            = "${each.key}: ${join(",", terraform_data.left[*].input.name)}"
  triggers_replace = self["input"]
}

resource "terraform_data" "own" {
  count = 2
  locals {
    site = { name = "s${count.index}", url = "https://${local.site.name}/${local.page}" }
    page = "${local.site.name}.html"
  }
  input = local.site
}

output "all" {
  value = [local.app, local.options, local.guarded, local.servers, local.keyed, local.nested]
}
