// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "tools/cli/status/dashboard.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gpu_worker/support/text.h"
#include "tools/cli/status/explanation.h"

namespace gpucrypt::cli {
namespace {

constexpr std::size_t longest_history = 200;
constexpr auto columns = "{:<18.18} {:>9} {:>10} {:>9} {:>10}  {}";
constexpr std::size_t columns_width = 62;

}  // namespace

void Dashboard::update(const Snapshot& before, const Snapshot& after, double seconds) {
    const Snapshot change = change_between(before, after);
    std::map<Device, Row> rows;
    double saved_cpus = 0;
    for (const Opened& opened : change.opened) {
        Row& row = rows[opened.device] = {
            printable(opened.name), opened.describe(), explain_opened(opened, after, change),
            rates_of(opened, change, seconds), std::move(rows_[opened.device].history)};
        row.history.push_back(row.rates.read_mbps + row.rates.write_mbps);
        if (row.history.size() > longest_history) {
            row.history.pop_front();
        }
        saved_cpus += row.rates.saved_cpus;
    }
    rows_ = std::move(rows);
    saved_seconds_ += saved_cpus * seconds;
    header_ = {
        {fmt::format("gpucrypt {}, offload={}", after.version, after.offload), Line::bold},
        {"GPU: " + describe_gpu(after, change)},
        {fmt::format("CPU time saved: about {:.2f} CPUs now, and {:.1f} s since this view began",
                     saved_cpus, saved_seconds_)},
        {explain(after, change)},
        {}};
}

std::string Dashboard::graph(const std::deque<double>& history, std::size_t width) const {
    constexpr const char* blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    constexpr const char* letters[] = {" ", "_", ".", ":", "-", "=", "+", "*", "#"};
    const auto shown = static_cast<std::ptrdiff_t>(std::min(width, history.size()));
    const double most =
        std::accumulate(history.end() - shown, history.end(), 1e-9, std::ranges::max);
    std::string text(width - shown, ' ');
    for (auto rate = history.end() - shown; rate != history.end(); ++rate) {
        text += (unicode_ ? blocks : letters)[static_cast<int>(std::ceil(8 * (*rate / most)))];
    }
    return text;
}

std::vector<Dashboard::Line> Dashboard::lines(std::size_t width, std::size_t height) {
    constexpr int lines_a_volume = 3;
    std::vector<Line> all = header_;
    const std::string heading = fmt::format(columns, "Volume", "Read MB/s", "Write MB/s",
                                            "Offloaded", "CPUs saved", "MB/s over time");
    all.push_back({fmt::format("{:<{}}", heading, width), Line::heading});

    // Those with traffic come first, so that they show among many.
    std::vector<std::tuple<bool, std::string_view, const Row*>> order;
    for (const auto& [device, row] : rows_) {
        order.emplace_back(std::ranges::max(row.history) == 0, row.name, &row);
    }
    std::ranges::sort(order);
    const int count = static_cast<int>(order.size());
    const int room = std::max(static_cast<int>(height - all.size() - 1) / lines_a_volume, 1);
    first_ = std::clamp(first_, 0, std::max(count - room, 0));
    const int end = std::min(first_ + room, count);
    for (int place = first_; place < end; ++place) {
        const Row& row = *std::get<const Row*>(order[place]);
        const auto number = [](double value, int digits) {
            return fmt::format("{:.{}f}", value, digits);
        };
        all.push_back(
            {fmt::format(columns, row.name, number(row.rates.read_mbps, 1),
                         number(row.rates.write_mbps, 1), as_percent(row.rates.offloaded_share),
                         number(row.rates.saved_cpus, 2),
                         graph(row.history, width - std::min(width, columns_width))),
             Line::bold});
        all.push_back({"  " + row.details});
        all.push_back({"  " + row.explanation, Line::dim});
    }
    if (count == 0) {
        all.push_back({"No volume is open."});
    }
    all.resize(std::max<std::size_t>(height, 1));
    all.back() = {count > room
                      ? fmt::format("q quits. Arrows and page keys scroll: {} to {} of {} volumes",
                                    first_ + 1, end, count)
                      : "q quits",
                  Line::dim};
    for (Line& line : all) {
        line.text = fmt::format("{:.{}}", line.text, width);
    }
    return all;
}

}  // namespace gpucrypt::cli
