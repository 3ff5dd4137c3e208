variable "k" {
  default = "a"
}

variable "extra" {
  type    = map(string)
  default = { user = "admin" }
}

locals {
  folder = "/srv/${local.app}"
  app    = "shop"
  steps = [
    { type = "local-exec", command = "echo ${var.k}", on_failure = "continue" },
    { type = "local-exec", command = "rm ${local.folder}", when = "destroy" },
  ]
}

resource "terraform_data" "vm" {
  for_each = toset(["a", "b"])
  input    = "host-${each.key}"

  connection {
    host = self.input
    port = 2222
  }
}

resource "terraform_data" "heir" {
  connection {
    inherit = terraform_data.vm[var.k]
    port    = var.k == "a" ? null : 22
  }
  provisioner "remote-exec" {
    inline = ["uptime"]
  }
}

resource "terraform_data" "grandchild" {
  connection { inherit = terraform_data.heir }
}

resource "terraform_data" "varying" {
  connection  = merge(var.extra, { host = var.k })
  provisioner = { type = "remote-exec", inline = ["echo ${self.id}"] }
}

resource "terraform_data" "optional" {
  connection = var.k == "a" ? { host = "a", user = "a" } : null
  provisioner "local-exec" {
    command    = "true"
    connection = { host = "b", user = var.k == "a" ? null : "b" }
  }
}

resource "terraform_data" "cleaned" {
  count = 2
  locals {
    name = "node-${count.index}"
    path = "${local.folder}/${local.name}/${local.name}.log"
  }
  connection  = { host = local.name }
  provisioner = concat(local.steps, [])

  provisioner "local-exec" {
    when    = destroy
    command = "rm ${local.path} ${self.id}"
  }
}
