"""What every part shares: findings, results, declarations and the error boundary."""
