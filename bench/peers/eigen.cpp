// The gradient of the centroid's loss, as a C++ programmer would write it with Eigen.
//
//   eigen FILE D PASSES
//
// FILE holds raw D x D matrices of doubles: a point X, then the data. Each pass takes the
// mean of log(W A W') over the data, where W whitens X. The last mean's norm is printed.
#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

template <int D>
double mean_log_norm(std::istream& file, int d, int passes) {
    using Matrix = Eigen::Matrix<double, D, D>;
    std::vector<Matrix> data;
    for (Matrix a(d, d); file.read(reinterpret_cast<char*>(a.data()), sizeof(double) * a.size());) {
        data.push_back(a);
    }
    const Matrix w = data.at(0).llt().matrixL().solve(Matrix::Identity(d, d));
    data.erase(data.begin());

    Eigen::SelfAdjointEigenSolver<Matrix> solver(d);
    Matrix sum = Matrix::Zero(d, d), half = sum, whitened = sum;
    for (int pass = 0; pass < passes; ++pass) {
        sum.setZero();
        for (const Matrix& a : data) {
            half.noalias() = w * a;
            whitened.noalias() = half * w.transpose();
            solver.computeDirect(whitened);  // a closed form at 2 and 3, and iterations otherwise
            half.noalias() = solver.eigenvectors() * solver.eigenvalues().array().log().matrix().asDiagonal();
            sum.noalias() += half * solver.eigenvectors().transpose();
        }
    }
    return sum.norm() / static_cast<double>(data.size());
}

int main(int argc, char** argv) {
    if (argc != 4) {
        std::cerr << "usage: eigen FILE D PASSES\n";
        return 2;
    }
    std::ifstream file(argv[1], std::ios::binary);
    const int d = std::stoi(argv[2]), passes = std::stoi(argv[3]);
    const auto run = d == 2   ? mean_log_norm<2>
                     : d == 3 ? mean_log_norm<3>
                     : d == 5 ? mean_log_norm<5>
                     : d == 8 ? mean_log_norm<8>
                              : mean_log_norm<Eigen::Dynamic>;
    std::cout << std::setprecision(17) << run(file, d, passes) << '\n';
}
