// SPDX-License-Identifier: GPL-2.0-only OR MIT
// The lines of `gpucrypt top`'s full-screen view. This knows nothing of terminals.
#pragma once

#include <deque>

#include "tools/cli/status/rates.h"

namespace gpucrypt::cli {

class Dashboard {
public:
    struct Line {
        enum Style { plain, bold, heading, dim };
        std::string text;
        Style style = plain;
    };

    /// Without `unicode`, its graphs are ASCII.
    explicit Dashboard(bool unicode) : unicode_(unicode) {}

    void update(const Snapshot& before, const Snapshot& after, double seconds);

    /// Moves down by so many volumes, or up if it is negative.
    void scroll_by(int volumes) { first_ += volumes; }

    /// Exactly `height` lines, of `width` characters at most.
    std::vector<Line> lines(std::size_t width, std::size_t height);

private:
    struct Row {
        std::string name;
        std::string details;
        std::string explanation;
        VolumeRates rates;
        std::deque<double> history;  ///< Of its MB/s, with the latest last.
    };

    [[nodiscard]] std::string graph(const std::deque<double>& history, std::size_t width) const;

    bool unicode_;
    std::vector<Line> header_;
    std::map<Device, Row> rows_;
    double saved_seconds_ = 0;
    int first_ = 0;
};

}  // namespace gpucrypt::cli
