// SPDX-License-Identifier: GPL-2.0-only OR MIT
// `gpucrypt top`
#include <langinfo.h>

#include <clocale>
#include <thread>

#include "gpu_worker/support/unique_fd.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/status/bindings.h"
#include "tools/cli/status/dashboard.h"
#include "tools/cli/status/status.h"

// Its macros would rename members such as erase() and move().
#define NCURSES_NOMACROS
#include <curses.h>

namespace gpucrypt::cli {
namespace {

using Seconds = std::chrono::duration<double>;

/// The last two snapshots, and the time between them.
struct Interval {
    Snapshot before;
    Snapshot after = snapshot_with_volumes();
    Clock::time_point ended = Clock::now();
    double seconds = 0;

    void advance() {
        before = std::exchange(after, snapshot_with_volumes());
        const auto now = Clock::now();
        seconds = Seconds(now - std::exchange(ended, now)).count();
    }
};

struct CloseScreen {
    void operator()(SCREEN* screen) const {
        ::endwin();
        ::delscreen(screen);
    }
};

using Screen = std::unique_ptr<SCREEN, CloseScreen>;

/// Null without a terminal that can move its cursor. ncurses restores that after a signal too.
Screen open_screen() {
    if (::isatty(STDIN_FILENO) == 0 || ::isatty(STDOUT_FILENO) == 0) {
        return nullptr;
    }
    (void)std::setlocale(LC_CTYPE, "");
    Screen screen(::newterm(nullptr, stdout, stdin));
    return screen && ::tigetstr("cup") != nullptr ? std::move(screen) : nullptr;
}

void draw(Dashboard& dashboard) {
    constexpr attr_t styles[] = {A_NORMAL, A_BOLD, A_REVERSE, A_DIM};
    int row = 0;
    for (const Dashboard::Line& line : dashboard.lines(COLS, LINES)) {
        ::move(row++, 0);
        ::clrtoeol();
        ::attrset(static_cast<int>(styles[line.style]));
        ::addstr(line.text.c_str());
    }
    ::refresh();
}

/// Returns false at a key that quits. After a resize, ncurses gives a key too.
bool take_key(Dashboard& dashboard, Duration limit) {
    ::timeout(static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(limit).count()));
    const int key = ::getch();
    const int page = std::max(LINES / 4, 1);
    dashboard.scroll_by(key == KEY_DOWN    ? 1
                        : key == KEY_UP    ? -1
                        : key == KEY_NPAGE ? page
                        : key == KEY_PPAGE ? -page
                                           : 0);
    // A terminal that has hung up gives ERR at once.
    return key != 'q' && key != 'Q' && ::isatty(STDIN_FILENO) != 0;
}

void show_dashboard(Interval& last, double interval) {
    ::cbreak();
    ::noecho();
    ::keypad(stdscr, true);
    ::curs_set(0);
    Dashboard dashboard(std::string_view(::nl_langinfo(CODESET)) == "UTF-8");
    std::this_thread::sleep_for(Seconds(std::min(interval, 0.2)));
    for (;;) {
        last.advance();
        dashboard.update(last.before, last.after, last.seconds);
        const auto due = last.ended + std::chrono::duration_cast<Duration>(Seconds(interval));
        do {
            draw(dashboard);
            if (!take_key(dashboard, time_until(due))) {
                return;
            }
        } while (Clock::now() < due);
    }
}

}  // namespace

int top(double interval, unsigned count, Format format) {
    Interval last;
    if (const Screen screen = count == 0 && format == Format::brief ? open_screen() : nullptr) {
        show_dashboard(last, interval);
        return exit_ok;
    }
    for (unsigned shown = 0; count == 0 || shown < count; ++shown) {
        std::this_thread::sleep_for(Seconds(interval));
        last.advance();
        fmt::print("{}\n", format == Format::json
                               ? rates_as_json(last.before, last.after, last.seconds)
                               : rates_as_text(last.before, last.after, last.seconds,
                                               format == Format::verbose));
        checked(std::fflush(stdout), "write the output");
    }
    return exit_ok;
}

}  // namespace gpucrypt::cli
