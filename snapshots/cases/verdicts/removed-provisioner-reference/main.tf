variable "v" {
  default = "x"
}
removed {
  from = terraform_data.a
  provisioner "local-exec" {
    when    = destroy
    command = var.v
  }
}
