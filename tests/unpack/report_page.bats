#!/usr/bin/env bats
# The page of cbmunpack report, as a browser draws it.

load report_helpers

@test "the page names the faults, labels its plots, and keeps a file's name as text" {
    need_browser
    local name='<img src=x onerror=alert(1)><!--<script>&amp;.h5'
    mkdir '<' && synth a.tsa "${FAULTS[@]}" --collisions 5
    unpack a.tsa -o "</script>$name" --trigger 10,100,50,-20,30
    cbmunpack report "</script>$name" -o a.html
    point_at_everything a.html
    open_page a.html 0x10008002/12
    page_shows a.html '3 dead ASICs' '5 noisy channels' '0x10018412 12 1408–1535 0 ' '0x10008412 8 2047 ' \
        'Digi rate [MHz]' 'Time since 2022-06-17 21:06:40 UTC [ms]' 'Event size [digis]' '20 events' \
        'other_words' 'ADC [units]' 'Channel (ASIC 12)' '&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;'
    page_shows a.html 'Tips: ' '0x10008002, ASIC 0' ', ADC 16: '
    prints 11 count_in a.html '<image '
    prints 0 count_in a.html '<img'
}

@test "with 900 modules a sample shows the faults, and only the module that is asked for is drawn" {
    many_modules 900 >large.yaml
    synth a.tsa --readout large.yaml --size 20M \
        --dead-asic 0x10000002:0,0x10049432:15 --noisy-channel 0x10010862:1030
    unpack a.tsa --readout large.yaml --verbatim --histograms a.hist
    (($(size_of a.hist) < 4000000))
    run -0 cbmunpack report a.hist -o a.html
    contains "$output" 'dead ASIC 15 of module 0x10049432' 'noisy channel 1030 of module 0x10010862' \
        '900 modules: 2 dead ASICs, 1 noisy channel'
    (($(size_of a.html) < 10000000))
    need_browser
    open_page a.html 0x10049432
    prints 900 count_in a.html '<details'
    prints 1 count_in a.html '<image '
    page_shows a.html 'Unit 7' 'scaled up from a sample.' 'Digis per 64 channels' '0x10049432 15 1024–1151 0 '
}
