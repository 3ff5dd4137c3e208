variable "n" {
  type    = number
  default = 2
}

module "tied" {
  source = "./cluster"
  locals { prefix = var.n == 0 ? null : "p${var.n}" }
  config = {
    size   = tostring(var.n)
    prefix = local.prefix
    banner = "nodes: ${join(",", module.tied.facts.names)}"
  }
}

module "free" {
  source   = "./cluster"
  for_each = toset(["x"])
  config   = merge({ size = 1 }, { banner = each.key })
}

module "default" {
  source = "./cluster"
}

module "null" {
  source = "./cluster"
  config = null
}

output "all" {
  value = [module.tied, module.free, module.default.facts, module.null]
}
# file: cluster/main.tf
variable "config" {
  type     = object({ size = number, prefix = optional(string, "node"), banner = string })
  default  = { size = 3, banner = "default" }
  nullable = false
}

module "nodes" {
  source   = "./nodes"
  settings = var.config
}

output "facts" {
  value = { names = module.nodes.names, banner = var.config.banner }
}
# file: cluster/nodes/main.tf
variable "settings" {
  type = map(string)
}

resource "terraform_data" "node" {
  count = var.settings["size"]
  input = "${lookup(var.settings, "prefix", "none")}-${count.index}${lookup(var.settings, "suffix", "")}"
}

output "names" {
  value = terraform_data.node[*].input
}
