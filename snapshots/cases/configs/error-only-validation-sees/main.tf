resource "terraform_data" "a" {
  input = tolist(["a"])
}

output "o" {
  value = tolist([terraform_data.a.output, ["b"]])
}
