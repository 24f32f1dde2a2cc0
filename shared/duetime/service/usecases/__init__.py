"""What users can ask for. Each public function is one route, and names the role it needs."""
