"""What is stored. A record says where it is listed and when it next needs attention."""
