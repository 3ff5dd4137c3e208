output "n" {
  type  = number
  value = "1"
}
