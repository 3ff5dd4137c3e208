resource "terraform_data" "peer" {
  count = 2
  provisioner "local-exec" {
    command = terraform_data.peer[count.index].id
  }
}
