resource "terraform_data" "peer" {
  count = 2
  provisioner "local-exec" {
    command = join(",", terraform_data.peer[*].id)
  }
}
