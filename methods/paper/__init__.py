"""The equations of the two papers, each as one function that carries its number."""
