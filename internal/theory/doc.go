// Package theory sets the results of Sakai and Iiduka, "Convergence of Riemannian
// Stochastic Gradient Descent on Hadamard Manifold" (arXiv:2312.07990), beside
// measurements: Theorem 3.10's curve of steps against batch size, and the bounds of
// Theorems 3.4, 3.8 and 3.9 along real runs.
//
// The formulas are the corrected ones; docs/method.md lists the errata.
package theory
